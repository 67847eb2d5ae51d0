#!/bin/sh
# Starts pairbench with one benchmark's suite.
runfiles=${TEST_SRCDIR:-$0.runfiles}
case $runfiles in /*) ;; *) runfiles=$PWD/$runfiles ;; esac
export RUNFILES_DIR="$runfiles"
unset RUNFILES_MANIFEST_FILE
exec %{command} "$@"
