"""One run of `resine train`: its plan, its folder, its clock, its loop and its reports."""
