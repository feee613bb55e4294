"""The Moonshine speech models, rebuilt so that a beam search over many clips is cheap.

checkpoint   finds a model's files and keeps its rebuilt form in the user's cache
rebuild      the published weights as small integer ONNX graphs
network      writes those graphs
attention    the decoder's attention, over rows that belong to clips of any length
model        runs it all, one token at a time
"""
