from affectnet.cli.main import main

main()
