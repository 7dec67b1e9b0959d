"""What a run has to tell, and the ways to send it."""
