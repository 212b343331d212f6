/* Datatypes, packing and reduction operations. A part of <mpi.h>. */

/* Constructors */
ADVERB_MPI(int, MPI_Type_contiguous, (int count, MPI_Datatype oldtype, MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_contiguous_c,
           (MPI_Count count, MPI_Datatype oldtype, MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_vector,
           (int count, int blocklength, int stride, MPI_Datatype oldtype, MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_vector_c,
           (MPI_Count count, MPI_Count blocklength, MPI_Count stride, MPI_Datatype oldtype,
            MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_create_hvector,
           (int count, int blocklength, MPI_Aint stride, MPI_Datatype oldtype,
            MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_create_hvector_c,
           (MPI_Count count, MPI_Count blocklength, MPI_Count stride, MPI_Datatype oldtype,
            MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_indexed,
           (int count, const int blocklengths[], const int displacements[], MPI_Datatype oldtype,
            MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_indexed_c,
           (MPI_Count count, const MPI_Count blocklengths[], const MPI_Count displacements[],
            MPI_Datatype oldtype, MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_create_hindexed,
           (int count, const int blocklengths[], const MPI_Aint displacements[],
            MPI_Datatype oldtype, MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_create_hindexed_c,
           (MPI_Count count, const MPI_Count blocklengths[], const MPI_Count displacements[],
            MPI_Datatype oldtype, MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_create_indexed_block,
           (int count, int blocklength, const int displacements[], MPI_Datatype oldtype,
            MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_create_indexed_block_c,
           (MPI_Count count, MPI_Count blocklength, const MPI_Count displacements[],
            MPI_Datatype oldtype, MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_create_hindexed_block,
           (int count, int blocklength, const MPI_Aint displacements[], MPI_Datatype oldtype,
            MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_create_hindexed_block_c,
           (MPI_Count count, MPI_Count blocklength, const MPI_Count displacements[],
            MPI_Datatype oldtype, MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_create_struct,
           (int count, const int blocklengths[], const MPI_Aint displacements[],
            const MPI_Datatype types[], MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_create_struct_c,
           (MPI_Count count, const MPI_Count blocklengths[], const MPI_Count displacements[],
            const MPI_Datatype types[], MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_create_subarray,
           (int ndims, const int sizes[], const int subsizes[], const int starts[], int order,
            MPI_Datatype oldtype, MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_create_subarray_c,
           (int ndims, const MPI_Count sizes[], const MPI_Count subsizes[],
            const MPI_Count starts[], int order, MPI_Datatype oldtype, MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_create_darray,
           (int size, int rank, int ndims, const int gsizes[], const int distribs[],
            const int dargs[], const int psizes[], int order, MPI_Datatype oldtype,
            MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_create_darray_c,
           (int size, int rank, int ndims, const MPI_Count gsizes[], const int distribs[],
            const int dargs[], const int psizes[], int order, MPI_Datatype oldtype,
            MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_create_resized,
           (MPI_Datatype oldtype, MPI_Aint lb, MPI_Aint extent, MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_create_resized_c,
           (MPI_Datatype oldtype, MPI_Count lb, MPI_Count extent, MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_dup, (MPI_Datatype oldtype, MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_create_f90_integer, (int r, MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_create_f90_real, (int p, int r, MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_create_f90_complex, (int p, int r, MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_match_size, (int typeclass, int size, MPI_Datatype *datatype));
ADVERB_MPI(int, MPI_Type_get_value_index,
           (MPI_Datatype value_type, MPI_Datatype index_type, MPI_Datatype *pair_type));
ADVERB_MPI(int, MPI_Type_commit, (MPI_Datatype * datatype));
ADVERB_MPI(int, MPI_Type_free, (MPI_Datatype * datatype));

/* Queries */
ADVERB_MPI(int, MPI_Type_size, (MPI_Datatype datatype, int *size));
ADVERB_MPI(int, MPI_Type_size_c, (MPI_Datatype datatype, MPI_Count *size));
ADVERB_MPI(int, MPI_Type_size_x, (MPI_Datatype datatype, MPI_Count *size));
ADVERB_MPI(int, MPI_Type_get_extent, (MPI_Datatype datatype, MPI_Aint *lb, MPI_Aint *extent));
ADVERB_MPI(int, MPI_Type_get_extent_c, (MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent));
ADVERB_MPI(int, MPI_Type_get_extent_x, (MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent));
ADVERB_MPI(int, MPI_Type_get_true_extent,
           (MPI_Datatype datatype, MPI_Aint *true_lb, MPI_Aint *true_extent));
ADVERB_MPI(int, MPI_Type_get_true_extent_c,
           (MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent));
ADVERB_MPI(int, MPI_Type_get_true_extent_x,
           (MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent));
ADVERB_MPI(int, MPI_Type_get_envelope,
           (MPI_Datatype datatype, int *num_integers, int *num_addresses, int *num_datatypes,
            int *combiner));
ADVERB_MPI(int, MPI_Type_get_envelope_c,
           (MPI_Datatype datatype, MPI_Count *num_integers, MPI_Count *num_addresses,
            MPI_Count *num_large_counts, MPI_Count *num_datatypes, int *combiner));
ADVERB_MPI(int, MPI_Type_get_contents,
           (MPI_Datatype datatype, int max_integers, int max_addresses, int max_datatypes,
            int integers[], MPI_Aint addresses[], MPI_Datatype datatypes[]));
ADVERB_MPI(int, MPI_Type_get_contents_c,
           (MPI_Datatype datatype, MPI_Count max_integers, MPI_Count max_addresses,
            MPI_Count max_large_counts, MPI_Count max_datatypes, int integers[],
            MPI_Aint addresses[], MPI_Count large_counts[], MPI_Datatype datatypes[]));

/* Addresses */
ADVERB_MPI(int, MPI_Get_address, (const void *location, MPI_Aint *address));
ADVERB_MPI(MPI_Aint, MPI_Aint_add, (MPI_Aint base, MPI_Aint disp));
ADVERB_MPI(MPI_Aint, MPI_Aint_diff, (MPI_Aint addr1, MPI_Aint addr2));

/* Packing */
ADVERB_MPI(int, MPI_Pack,
           (const void *inbuf, int incount, MPI_Datatype datatype, void *outbuf, int outsize,
            int *position, MPI_Comm comm));
ADVERB_MPI(int, MPI_Pack_c,
           (const void *inbuf, MPI_Count incount, MPI_Datatype datatype, void *outbuf,
            MPI_Count outsize, MPI_Count *position, MPI_Comm comm));
ADVERB_MPI(int, MPI_Unpack,
           (const void *inbuf, int insize, int *position, void *outbuf, int outcount,
            MPI_Datatype datatype, MPI_Comm comm));
ADVERB_MPI(int, MPI_Unpack_c,
           (const void *inbuf, MPI_Count insize, MPI_Count *position, void *outbuf,
            MPI_Count outcount, MPI_Datatype datatype, MPI_Comm comm));
ADVERB_MPI(int, MPI_Pack_size, (int incount, MPI_Datatype datatype, MPI_Comm comm, int *size));
ADVERB_MPI(int, MPI_Pack_size_c,
           (MPI_Count incount, MPI_Datatype datatype, MPI_Comm comm, MPI_Count *size));
ADVERB_MPI(int, MPI_Pack_external,
           (const char *datarep, const void *inbuf, int incount, MPI_Datatype datatype,
            void *outbuf, MPI_Aint outsize, MPI_Aint *position));
ADVERB_MPI(int, MPI_Pack_external_c,
           (const char *datarep, const void *inbuf, MPI_Count incount, MPI_Datatype datatype,
            void *outbuf, MPI_Count outsize, MPI_Count *position));
ADVERB_MPI(int, MPI_Unpack_external,
           (const char *datarep, const void *inbuf, MPI_Aint insize, MPI_Aint *position,
            void *outbuf, int outcount, MPI_Datatype datatype));
ADVERB_MPI(int, MPI_Unpack_external_c,
           (const char *datarep, const void *inbuf, MPI_Count insize, MPI_Count *position,
            void *outbuf, MPI_Count outcount, MPI_Datatype datatype));
ADVERB_MPI(int, MPI_Pack_external_size,
           (const char *datarep, int incount, MPI_Datatype datatype, MPI_Aint *size));
ADVERB_MPI(int, MPI_Pack_external_size_c,
           (const char *datarep, MPI_Count incount, MPI_Datatype datatype, MPI_Count *size));

/* Attributes and names */
ADVERB_MPI(int, MPI_Type_create_keyval,
           (MPI_Type_copy_attr_function * copy_fn, MPI_Type_delete_attr_function *delete_fn,
            int *keyval, void *extra_state));
ADVERB_MPI(int, MPI_Type_free_keyval, (int *keyval));
ADVERB_MPI(int, MPI_Type_set_attr, (MPI_Datatype datatype, int keyval, void *attribute_val));
ADVERB_MPI(int, MPI_Type_get_attr,
           (MPI_Datatype datatype, int keyval, void *attribute_val, int *flag));
ADVERB_MPI(int, MPI_Type_delete_attr, (MPI_Datatype datatype, int keyval));
ADVERB_MPI(int, MPI_Type_set_name, (MPI_Datatype datatype, const char *name));
ADVERB_MPI(int, MPI_Type_get_name, (MPI_Datatype datatype, char *name, int *resultlen));

/* Operations */
ADVERB_MPI(int, MPI_Op_create, (MPI_User_function * user_fn, int commute, MPI_Op *op));
ADVERB_MPI(int, MPI_Op_create_c, (MPI_User_function_c * user_fn, int commute, MPI_Op *op));
ADVERB_MPI(int, MPI_Op_free, (MPI_Op * op));
ADVERB_MPI(int, MPI_Op_commutative, (MPI_Op op, int *commute));
ADVERB_MPI(int, MPI_Reduce_local,
           (const void *inbuf, void *inoutbuf, int count, MPI_Datatype datatype, MPI_Op op));
ADVERB_MPI(int, MPI_Reduce_local_c,
           (const void *inbuf, void *inoutbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op));

/* Removed from the standard, and kept for old programs */
ADVERB_MPI(int, MPI_Address, (void *location, MPI_Aint *address));
ADVERB_MPI(int, MPI_Type_hvector,
           (int count, int blocklength, MPI_Aint stride, MPI_Datatype oldtype,
            MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_hindexed,
           (int count, int blocklengths[], MPI_Aint displacements[], MPI_Datatype oldtype,
            MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_struct,
           (int count, int blocklengths[], MPI_Aint displacements[], MPI_Datatype types[],
            MPI_Datatype *newtype));
ADVERB_MPI(int, MPI_Type_extent, (MPI_Datatype datatype, MPI_Aint *extent));
ADVERB_MPI(int, MPI_Type_lb, (MPI_Datatype datatype, MPI_Aint *displacement));
ADVERB_MPI(int, MPI_Type_ub, (MPI_Datatype datatype, MPI_Aint *displacement));
