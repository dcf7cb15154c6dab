# Uploads from end to end.
