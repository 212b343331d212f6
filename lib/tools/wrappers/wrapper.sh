#!/bin/sh
# Runs a compiler with Adverb's MPI. CMake fills in the values between at signs, once for each
# language. Directories are relative to this file, so an installation can be moved.
set -eu

name='@name@'
compiler=$(printenv '@variable@') || true
compiler=${compiler:-'@compiler@'}
bin=$(dirname "$(readlink -f "$0")")
include=$(readlink -m "$bin/@include_directory@")
lib=$(readlink -m "$bin/@library_directory@")

usage() {
    cat <<END
Usage: $name [OPTION]... [COMPILER ARGUMENT]...
Compile and link a @language@ program with Adverb's MPI.

  -show            print the command instead of running it
  -compile-info    print the command for compiling
  -link-info       print the command for linking
  @option@=COMPILER
                   use this compiler, as does @variable@ (now: $compiler)
  --version        print the compiler's version, then Adverb's
  --help           print this text
All other arguments go to the compiler.
END
}

# Prints a command so that a shell, and CMake, read the same words back.
show() {
    line=
    for word; do
        case $word in
        '' | *[!A-Za-z0-9_,./:=+%-]*)
            flag=$(printf '%s\n' "$word" | sed -n '1s/^\(-[IL]\|-Wl,\).*/\1/p')
            word=$flag\"$(printf '%s\n' "${word#"$flag"}" | sed 's/[\\"$`]/\\&/g')\"
            ;;
        esac
        line="$line $word"
    done
    printf '%s\n' "${line# }"
}

# A compiler may be several words, such as "ccache gcc".
set -f

case "$#:${1-}" in
0:) usage >&2 && exit 2 ;;
1:--help | 1:-help) usage && exit ;;
# Build systems tell the compiler by the first line.
1:--version)
    $compiler --version
    echo "$name (Adverb) @PROJECT_VERSION@"
    exit
    ;;
esac

run='exec'
link=true
for argument; do
    shift
    case $argument in
    -show | -link-info | -link_info) run=show ;;
    -compile-info | -compile_info) run=show link=false ;;
    @option@=*) compiler=${argument#*=} ;;
    -c | -S | -E | -M | -MM | -fsyntax-only) link=false && set -- "$@" "$argument" ;;
    *) set -- "$@" "$argument" ;;
    esac
done

# Libraries would turn a request for the compiler's version into a link.
if $link && [ "$*" != -v ]; then
    set -- "$@" "-L$lib" "-Wl,-rpath,$lib" -Wl,--enable-new-dtags @libraries@
fi

# The flags suit the compiler that built Adverb and its namesakes.
flags='@flags@'
case $compiler in '@compiler@' | *gfortran*) ;; *) flags= ;; esac
# shellcheck disable=SC2086
$run $compiler $flags "-I$include" "$@"
