/* Attributes, info objects, error codes and handlers, memory, and the calls that only fail. */
// ranks: 2
// stages: shm asan
#include "mpi_world.h"

#include <string.h>

static char deleted[8]; /* The attributes' values, in the order of their deletion. */
static int delete_result;
static MPI_Comm handled_comm;
static int handled_code;

static int on_delete(int handle, int keyval, void *value, void *extra_state)
{
    (void)handle, (void)keyval, (void)extra_state;
    if (delete_result == MPI_SUCCESS)
        deleted[strlen(deleted)] = *(const char *)value;
    CHECK_MPI(MPI_Barrier(MPI_COMM_SELF));
    return delete_result;
}

static int fail_to_copy(int handle, int keyval, void *extra_state, void *in, void *out, int *flag)
{
    (void)handle, (void)keyval, (void)extra_state, (void)in, (void)out, (void)flag;
    return MPI_ERR_QUOTA;
}

static void on_error(MPI_Comm *comm, int *code, ...)
{
    handled_comm = *comm;
    handled_code = *code;
}

static void check_deleted(const char *expected)
{
    CHECK(strcmp(deleted, expected) == 0);
    memset(deleted, 0, sizeof deleted);
}

/* The key is freed at once, and lives as long as the attribute. */
static void attach(MPI_Comm comm, MPI_Comm_copy_attr_function *copy, char letter)
{
    static char letters[] = "abcdef";
    int key;

    CHECK_MPI(MPI_Comm_create_keyval(copy, on_delete, &key, NULL));
    CHECK_MPI(MPI_Comm_set_attr(comm, key, strchr(letters, letter)));
    CHECK_MPI(MPI_Comm_free_keyval(&key));
}

static void attributes_are_copied_and_deleted_latest_first(void)
{
    MPI_Comm original, copy;

    CHECK_MPI(MPI_Comm_dup(MPI_COMM_WORLD, &original));
    attach(original, MPI_COMM_DUP_FN, 'a');
    attach(original, MPI_COMM_NULL_COPY_FN, 'b');
    attach(original, MPI_COMM_DUP_FN, 'c');
    CHECK_MPI(MPI_Comm_dup(original, &copy));
    CHECK_MPI(MPI_Comm_free(&original));
    check_deleted("cba");
    CHECK_MPI(MPI_Comm_free(&copy));
    check_deleted("ca");
}

static void a_failing_attribute_function_loses_nothing(void)
{
    MPI_Comm original, copy;

    CHECK_MPI(MPI_Comm_dup(MPI_COMM_WORLD, &original));
    attach(original, MPI_COMM_DUP_FN, 'a');
    attach(original, fail_to_copy, 'b');
    CHECK_EQUAL(MPI_Comm_dup(original, &copy), MPI_ERR_QUOTA);
    CHECK_EQUAL(copy, MPI_COMM_NULL);
    check_deleted("a");
    delete_result = MPI_ERR_ACCESS;
    CHECK_EQUAL(MPI_Comm_free(&original), MPI_ERR_ACCESS);
    delete_result = MPI_SUCCESS;
    CHECK_MPI(MPI_Comm_free(&original));
    check_deleted("ba");
}

static void info_keeps_keys_in_order_and_cuts_values_to_fit(void)
{
    MPI_Info info, copy;
    char text[MPI_MAX_INFO_KEY + 1];
    int length = 4, found;

    CHECK_MPI(MPI_Info_create(&info));
    CHECK_MPI(MPI_Info_set(info, "first", "1"));
    CHECK_MPI(MPI_Info_set(info, "second", "old"));
    CHECK_MPI(MPI_Info_set(info, "third", "3"));
    CHECK_MPI(MPI_Info_set(info, "second", "100%s long"));
    CHECK_MPI(MPI_Info_delete(info, "first"));
    CHECK_MPI(MPI_Info_dup(info, &copy));
    CHECK_MPI(MPI_Info_free(&info));
    CHECK_MPI(MPI_Info_get_nthkey(copy, 1, text));
    CHECK(strcmp(text, "third") == 0);
    CHECK_MPI(MPI_Info_get_string(copy, "second", &length, text, &found));
    CHECK(found && length == sizeof "100%s long" && strcmp(text, "100") == 0);
    CHECK_MPI(MPI_Info_get_valuelen(copy, "first", &length, &found));
    CHECK(!found);
    CHECK_MPI(MPI_Info_free(&copy));
}

static void the_environment_describes_the_job(void)
{
    char text[MPI_MAX_INFO_VAL + 1];
    int found;

    CHECK_MPI(MPI_Info_get(MPI_INFO_ENV, "maxprocs", MPI_MAX_INFO_VAL, text, &found));
    CHECK(found && strcmp(text, "2") == 0);
    CHECK_MPI(MPI_Info_get(MPI_INFO_ENV, "command", MPI_MAX_INFO_VAL, text, &found));
    CHECK(found && strstr(text, "environment"));
}

static void added_codes_have_a_class_and_a_string(void)
{
    char text[MPI_MAX_ERROR_STRING];
    int error_class, code, found, length, *last;

    CHECK_MPI(MPI_Add_error_class(&error_class));
    CHECK_MPI(MPI_Add_error_code(error_class, &code));
    CHECK_MPI(MPI_Add_error_string(code, "the mesh is tangled"));
    CHECK_MPI(MPI_Error_class(code, &found));
    CHECK_EQUAL(found, error_class);
    CHECK_MPI(MPI_Error_string(code, text, &length));
    CHECK(strcmp(text, "the mesh is tangled") == 0);
    CHECK_MPI(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &found));
    CHECK_EQUAL(*last, error_class);
    CHECK_EQUAL(MPI_Remove_error_class(error_class), MPI_ERR_ARG);
    CHECK_MPI(MPI_Remove_error_string(code));
    CHECK_MPI(MPI_Remove_error_code(code));
    CHECK_MPI(MPI_Remove_error_class(error_class));
}

static void the_string_of_the_latest_error_gives_its_cause(void)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;

    CHECK_MPI(MPI_Error_string(MPI_Send(NULL, 0, MPI_INT, 9, 0, MPI_COMM_WORLD), text, &length));
    CHECK(strstr(text, "MPI_Send: the destination is rank 9"));
    CHECK_EQUAL(length, strlen(text));
}

static void a_handler_serves_the_requests_of_a_freed_communicator(void)
{
    MPI_Errhandler handler;
    MPI_Comm parent, comm;
    MPI_Request request;
    char byte;

    CHECK_MPI(MPI_Comm_create_errhandler(on_error, &handler));
    CHECK_MPI(MPI_Comm_dup(MPI_COMM_SELF, &parent));
    CHECK_MPI(MPI_Comm_set_errhandler(parent, handler));
    CHECK_MPI(MPI_Errhandler_free(&handler));
    CHECK_MPI(MPI_Comm_split(parent, 0, 0, &comm));
    CHECK_MPI(MPI_Comm_free(&parent));
    const MPI_Comm culprit = comm;
    CHECK_MPI(MPI_Irecv(&byte, 1, MPI_CHAR, 0, 0, comm, &request));
    CHECK_MPI(MPI_Send("ab", 2, MPI_CHAR, 0, 0, comm));
    CHECK_MPI(MPI_Comm_free(&comm));
    CHECK_EQUAL(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    CHECK(handled_comm == culprit && handled_code == MPI_ERR_TRUNCATE && byte == 'a');
}

static void memory_is_aligned_as_asked(const char *text, size_t alignment)
{
    MPI_Info info;
    char *memory;

    CHECK_MPI(MPI_Info_create(&info));
    CHECK_MPI(MPI_Info_set(info, "mpi_minimum_memory_alignment", text));
    CHECK_MPI(MPI_Alloc_mem(100, info, &memory));
    CHECK_EQUAL((uintptr_t)memory % alignment, 0);
    memset(memory, 1, 100);
    CHECK_MPI(MPI_Free_mem(memory));
    CHECK_MPI(MPI_Info_free(&info));
}

static void what_is_missing_says_so(void)
{
    MPI_File file;
    MPI_Session session;
    MPI_Request request;
    char port[MPI_MAX_PORT_NAME];

    CHECK_EQUAL(MPI_File_open(MPI_COMM_WORLD, "x", MPI_MODE_RDONLY, MPI_INFO_NULL, &file),
                MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK_EQUAL(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session),
                MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK_EQUAL(MPI_Open_port(MPI_INFO_NULL, port), MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK_EQUAL(MPI_Psend_init(port, 1, 1, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request),
                MPI_ERR_UNSUPPORTED_OPERATION);
}

static void the_tool_interface_lists_nothing(void)
{
    int number;

    CHECK_EQUAL(MPI_T_cvar_get_num(&number), MPI_T_ERR_NOT_INITIALIZED);
    CHECK_MPI(MPI_T_init_thread(MPI_THREAD_SINGLE, &number));
    CHECK_MPI(MPI_T_cvar_get_num(&number));
    CHECK_EQUAL(number, 0);
    CHECK_EQUAL(MPI_T_cvar_get_index("anything", &number), MPI_T_ERR_INVALID_NAME);
    CHECK_MPI(MPI_T_finalize());
}

static void a_new_environment_is_the_same_in_every_phase(void)
{
    static int first_count;
    MPI_Info info;
    int count;

    CHECK_MPI(MPI_Info_create_env(0, NULL, &info));
    CHECK_MPI(MPI_Info_get_nkeys(info, &count));
    CHECK(count > 0 && (!first_count || count == first_count));
    first_count = count;
    CHECK_MPI(MPI_Info_free(&info));
}

static void check_phase(bool initialized, bool finalized)
{
    int flags[2];

    CHECK_MPI(MPI_Initialized(&flags[0]));
    CHECK_MPI(MPI_Finalized(&flags[1]));
    CHECK(flags[0] == initialized && flags[1] == finalized);
    info_keeps_keys_in_order_and_cuts_values_to_fit();
    a_new_environment_is_the_same_in_every_phase();
    the_tool_interface_lists_nothing();
}

int main(void)
{
    check_phase(false, false);
    world_join(MPI_THREAD_FUNNELED);
    check_phase(true, false);
    attributes_are_copied_and_deleted_latest_first();
    a_failing_attribute_function_loses_nothing();
    the_environment_describes_the_job();
    added_codes_have_a_class_and_a_string();
    the_string_of_the_latest_error_gives_its_cause();
    a_handler_serves_the_requests_of_a_freed_communicator();
    memory_is_aligned_as_asked("256", 256);
    memory_is_aligned_as_asked("2M", 2 << 20);
    what_is_missing_says_so();

    attach(MPI_COMM_SELF, MPI_COMM_NULL_COPY_FN, 'e');
    attach(MPI_COMM_SELF, MPI_COMM_NULL_COPY_FN, 'f');
    CHECK_MPI(MPI_Finalize());
    check_deleted("fe");
    check_phase(true, true);
    return 0;
}
