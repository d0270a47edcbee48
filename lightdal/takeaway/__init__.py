"""A tagger in other tools. spaCy imports this package for every pipeline, so it loads nothing."""
