"""ONNX Runtime and torch, behind one interface."""
