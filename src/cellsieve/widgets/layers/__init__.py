"""The layers that cellsieve makes: their axes, colours and places, and clicks on them."""
