"""The example workflows. Orange lists the .ows files of this package."""
