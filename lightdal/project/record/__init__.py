"""What people gave a project: its store, and the text, labels and answers that follow."""
