#!/bin/sh
# Counts the lines of its arguments that hold the word.
cat "$@" | grep -c -F -f words/word.txt
