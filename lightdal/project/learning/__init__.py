"""What a project makes of its record: features, taggers, choices, suggestions and scores."""
