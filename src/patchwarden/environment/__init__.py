"""Finding out how a project is tested, preparing an image for it, and running its trees."""
