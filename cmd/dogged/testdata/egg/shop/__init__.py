print("a project may print as it is imported")
