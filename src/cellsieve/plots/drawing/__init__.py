"""What all plots share: their look, their colours, their numbers, picking and saving."""
