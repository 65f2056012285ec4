/* Marks a large constant, of which a run reads little or nothing. The linker puts those after all other
 * constants, so that the rest lie together and cost few page faults. */
#ifndef BASE_BULK_H
#define BASE_BULK_H

#ifdef __ELF__
#define BULK_DATA __attribute__((section(".rodata1")))
#else
#define BULK_DATA
#endif

#endif
