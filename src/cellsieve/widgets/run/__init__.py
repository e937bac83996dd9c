"""The AGITA and MAMLE docks: a method run on a layer or a folder."""
