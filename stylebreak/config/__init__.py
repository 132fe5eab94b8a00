"""The schemas of recipes and manifests."""
