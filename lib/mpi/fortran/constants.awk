# Prints the integer constants of mpi.h as Fortran parameters, valid in fixed and free form alike.

function from_hex(digits,    value, i) {
    for (i = 1; i <= length(digits); i++)
        value = value * 16 + index("0123456789abcdef", substr(digits, i, 1)) - 1
    return value >= 2 ^ 31 ? value - 2 ^ 32 : value
}

$1 == "#define" && $2 ~ /^MPI_[A-Z0-9_]+$/ && $2 !~ /^MPI_T_/ {
    value = $3
    type = value ~ /MPI_Offset/ ? "INTEGER(KIND=8)" : "INTEGER"
    gsub(/\(MPI_[A-Za-z]+\)|[()]/, "", value)
    if (value ~ /^0x/)
        value = from_hex(substr(value, 3))
    else if (value in values)
        value = values[value]
    else if (value !~ /^-?[0-9]+$/)
        next

    # A string needs no terminator, and MPICH's predefined keys are one higher in Fortran.
    if ($2 ~ /^MPI_MAX_/)
        value--
    if ($3 ~ /^0x6[46]/)
        value++
    values[$2] = value
    printf "      %s %s\n      PARAMETER (%s=%d)\n", type, $2, $2, value
}
