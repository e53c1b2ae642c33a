from rohil.cli import main

main()
