"""MLflow as a view of the record.

A command never imports MLflow. Through `follow`, `sync` or `ui` it starts a tracking process (`python -m
islands.tracking`), in which `mirror` compares the record with MLflow and logs the difference.
"""
