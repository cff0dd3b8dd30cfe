from cayley.cli import main

main()
