from guiderail.cli import main

main()
