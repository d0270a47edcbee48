"""Files on their way into a project and out of it."""
