"""The quick learner: ridge regression in closed form, which follows every few labels."""
