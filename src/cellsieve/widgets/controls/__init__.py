"""The Qt parts that the docks are built from."""
