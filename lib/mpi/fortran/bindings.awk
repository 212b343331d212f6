# Derives Fortran's calls from the prototypes of mpi.h and adapters.h, so that the two languages
# cannot drift apart. With output=c it prints the entry points, and with output=fortran the
# module's interfaces. The rules are all in describe().
BEGIN {
    RS = ";"
    logical = "^(flag|reorder|commute|high|weighted|periods|remain_dims)$"
    array_of = "^(requests|statuses|indices|blocklengths|displacements|types|sizes|subsizes|" \
        "starts|gsizes|distribs|dargs|psizes|integers|addresses|datatypes)$"
    only_in_c = "^(T_|Status_f08)|_(c|c2f|f2c|c2f08|f2f08)$"
    integer["MPI_Aint"] = "integer(MPI_ADDRESS_KIND)"
    integer["MPI_Count"] = "integer(MPI_COUNT_KIND)"
    integer["MPI_Offset"] = "integer(MPI_OFFSET_KIND)"
    integer["double"] = "real(kind=8)"
}

{ gsub(/[ \t\n]+/, " ") }

match($0, /ADVERB_MPI\([A-Za-z_]+, MPI_.*\)\)$/) {
    split(substr($0, RSTART, RLENGTH), part, /[()]/)
    split(part[2], head, ", ?")
    remember(substr(head[2], 5), head[1], head[2], part[3])
}

match($0, /(int|void) fortran_[A-Z][a-z_]*\(.*\)$/) {
    split(substr($0, RSTART, RLENGTH), part, /[()]/)
    split(part[1], head, " ")
    remember(substr(head[2], 9), head[1], head[2], part[2])
}

END {
    if (output == "c")
        print "/* Made by bindings.awk. */\n#include \"adapters.h\""
    for (i = 1; i <= call_count; i++) {
        describe_call(calls[i])
        if (output == "c")
            print_entry_point(calls[i])
        else
            print_interface(calls[i])
    }
}

function remember(call, type, function_name, list) {
    if (call ~ only_in_c)
        return
    if (!(call in target))
        calls[++call_count] = call
    returns[call] = type
    target[call] = function_name
    parameters[call] = list == "void" ? "" : list
}

function joined(list, item) {
    return list == "" ? item : list ", " item
}

# One argument: what the entry point receives, what it passes on, and how Fortran declares it.
function argument(name, received, passed, declared) {
    dummy = name ~ array_of ? "array_of_" name : name
    dummies = joined(dummies, dummy)
    formals = joined(formals, received name)
    actuals = joined(actuals, passed)
    gsub(/@/, dummy, declared)
    declarations = declarations declared "\n"
}

function text_argument(name, passed) {
    argument(name, "char *", passed, "character(len=*) :: @")
    lengths = lengths ", size_t " name "_length"
}

function describe(call, type, name, pointer, constant, shape,    text, declared) {
    text = "(struct text){" name ", " name "_length}"
    declared = name ~ logical ? "logical" : type in integer ? integer[type] : "integer"
    if (constant || !(pointer || shape))
        declared = declared ", intent(in)"

    if (type ~ /function$/) {
        argument(name, type " *", name, "external :: @")
    } else if (type == "void" || type == "char" && shape) {
        argument(name, "void *", "c_buffer(" name ")",
                 "!GCC$ ATTRIBUTES NO_ARG_CHECK :: @\n!DIR$ IGNORE_TKR @\ntype(*) :: @(*)")
    } else if (type == "struct text") {
        text_argument(name, text)
    } else if (type == "char") {
        before = before "    c_text c_" name ";\n"
        if (constant) {
            text_argument(name, (call ~ /^Info/ ? "word" : "text") "_to_c(c_" name ", " text ")")
        } else {
            text_argument(name, "c_" name)
            after = after "    if (!*ierror)\n        text_from_c(" text ", c_" name ");\n"
        }
    } else if (type == "MPI_Status") {
        argument(name, "MPI_Status *", "c_status(" name ")",
                 "integer :: @(MPI_STATUS_SIZE" (name == "statuses" ? ", *)" : ")"))
    } else if (name ~ /weights$/) {
        argument(name, "int *", "c_weights(" name ")", declared " :: @(*)")
    } else if (name == "ranges") {
        argument(name, "void *", name, "integer :: @(3, *)")
    } else if (type == "MPI_File" && pointer) {
        before = before "    MPI_File c_" name " = MPI_FILE_NULL;\n"
        argument(name, "MPI_Fint *", "&c_" name, "integer :: @")
        after = after "    *" name " = PMPI_File_c2f(c_" name ");\n"
    } else if (type == "MPI_File") {
        argument(name, "const MPI_Fint *", "PMPI_File_f2c(*" name ")", declared " :: @")
    } else if (pointer || shape) {
        argument(name, type " *", name, declared " :: @" (shape ? "(*)" : ""))
        if (name == "index" && !shape) {
            before = before "    *index = MPI_UNDEFINED;\n"
            after = after "    *index += *index != MPI_UNDEFINED;\n"
        }
        if (name == "indices")
            after = after "    count_from_one(indices, *outcount, *ierror);\n"
    } else {
        argument(name, "const " type " *", "*" name, declared " :: @")
    }
}

function describe_call(call,    list, count, n, text, constant, shape, pointer, name) {
    dummies = formals = actuals = declarations = lengths = before = after = ""
    count = split(parameters[call], list, ", ")
    for (n = 1; n <= count; n++) {
        text = list[n]
        constant = sub(/^const /, "", text)
        shape = sub(/\[.*/, "", text)
        pointer = gsub(/\* ?/, "", text)
        match(text, / [a-z_0-9]+$/)
        name = substr(text, RSTART + 1)
        describe(call, substr(text, 1, RSTART - 1), name, pointer, constant, shape)
    }
    if (returns[call] == "int") {
        dummies = joined(dummies, "ierror")
        formals = joined(formals, "MPI_Fint *ierror")
        declarations = declarations "integer :: ierror\n"
    }
}

function print_entry_point(call,    is_function, name) {
    is_function = returns[call] in integer
    name = tolower(call)
    printf "\nFORTRAN(%s, %s, %s)\n{\n%s", is_function ? returns[call] : "void", name,
        formals == "" ? "void" : formals lengths, before
    printf "    %s%s(%s);\n%s}\n", is_function ? "return " : returns[call] == "int" ? "*ierror = " : "",
        target[call], actuals, after
    # MPICH's module calls these when the address is a TYPE(C_PTR).
    if (dummies ~ /baseptr/)
        printf "FORTRAN_ALIAS(mpi_%s_cptr_, %s);\n", name, name
}

function print_interface(call,    kind, name) {
    kind = returns[call] in integer ? "function" : "subroutine"
    name = "MPI_" call
    gsub(/, /, ", \\&\n", dummies)
    printf "interface\n%s %s(%s)\nimport\n%s", kind, name, dummies, declarations
    if (kind == "function")
        printf "%s :: %s\n", integer[returns[call]], name
    printf "end %s\nend interface\nprocedure(%s) :: P%s\n\n", kind, name, name
}
