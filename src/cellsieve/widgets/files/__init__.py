"""What the File menu offers: images, result folders and samples."""
