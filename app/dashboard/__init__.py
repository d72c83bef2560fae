"""Pages, their JSON, sign-in and set-up."""
