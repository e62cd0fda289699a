"""The public calls, each of which joins the layers below into one of the user's jobs."""
