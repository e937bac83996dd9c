"""Images in physical space, ellipsoids, rays through them, and the voxels that they enclose."""
