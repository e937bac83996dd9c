"""How images and results show themselves as text and as small pictures."""
