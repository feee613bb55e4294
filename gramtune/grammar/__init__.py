"""From grammar files to one rule tree, from the tree to a transducer, from a path to a meaning."""
