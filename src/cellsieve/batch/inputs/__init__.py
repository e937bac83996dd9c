"""What a batch is given: its images, their labels, and the design of the experiment."""
