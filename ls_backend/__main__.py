from ls_backend.cli.main import main

main()
