"""The network in torch, with its export and quantisation."""
