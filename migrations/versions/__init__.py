"""The revisions, named NNNN_topic.py."""
