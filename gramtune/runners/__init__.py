"""Options for, and the launch of, a pipeline: on this machine, on Flink or on Dataflow."""
