source test/docs/Inputs/small-corpus.sh
