"""What a study is: its model, files, checks, wording, chunks and assignment."""
