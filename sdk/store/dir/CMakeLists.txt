# The directory store.
