/* For scripts/coverage. A process that ends with _exit, as the supervisor of --exec does, would not
 * save what gcov has counted. */

void save_counts(void) __asm__("__gcov_dump");
_Noreturn void real_exit(int status) __asm__("__real__exit");
_Noreturn void counting_exit(int status) __asm__("__wrap__exit");

void counting_exit(int status)
{
    save_counts();
    real_exit(status);
}
