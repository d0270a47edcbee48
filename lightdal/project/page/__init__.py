"""The labelling page: a thin front end of the `Workspace`."""
