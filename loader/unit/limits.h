/* The limits that the compiler, the loader and the VM share. docs/limits.md states them for users. */
#ifndef LOADER_UNIT_LIMITS_H
#define LOADER_UNIT_LIMITS_H

enum {
    LIMIT_UNIT_SIZE = 64 << 20, /* bytes */
    LIMIT_UNITS = 10000,        /* in one program */
    LIMIT_ROWS = 1 << 20,       /* in one table of a unit: its functions, types, strings and so on */
    LIMIT_STEPS = 1 << 28,      /* of work to link a program, or to verify one function */
    LIMIT_TYPE_DEPTH = 64,      /* as written, and after generics are instantiated */
    LIMIT_TYPE_SIZE = 1024,     /* the types inside one type, counted with repeats; likewise */
    LIMIT_TYPE_PARAMETERS = 32, /* of a function, with those of its type */
    LIMIT_BOUNDS = 64,          /* interfaces in the bounds of those type parameters */
    LIMIT_INTERFACES = 64,      /* of a type, with those that they list; there is none if they list none */
    LIMIT_PARAMETERS = 255,     /* of a function, with what a closure captures */
    LIMIT_FIELDS = 1024,        /* of a record or case */
    LIMIT_STRUCT_DEPTH = 16,    /* records inside each other in a C struct */
    LIMIT_STRUCT_FIELDS = 4096, /* of a C struct, with those of the records inside it */
    LIMIT_CASES = 16384,        /* of an enum */
    LIMIT_OPERANDS = 1024,      /* registers in one instruction's list */
    LIMIT_REGISTERS = 1 << 18,  /* of a function */
    LIMIT_BLOCK_DEPTH = 2048,   /* blocks, loops and tries that are open at once */
    LIMIT_INSTANCES = 1 << 16,  /* generic functions instantiated in one VM */
    LIMIT_WIDTH = 8192,         /* slots in a record or parameter list, with tuples and options spread */
    LIMIT_LOWERED = 1 << 21,    /* operations and values in a function, with tuples and options spread */
    LIMIT_FRAME = 40000,        /* slots that a function needs at once */
    LIMIT_CALL_DEPTH = 100000,  /* frames that always fit; a stack of small frames holds more */
};

#endif
