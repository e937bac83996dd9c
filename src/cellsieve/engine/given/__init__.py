"""Labels that another program made, in the place of a method's own."""
