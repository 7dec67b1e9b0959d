"""Reading code and settings for their meaning, without running them."""
