/* A recursive lock that the platform layer supplies. A zeroed one does nothing, which suits one thread. */
#ifndef BASE_LOCK_H
#define BASE_LOCK_H

typedef struct {
    void (*take)(void *context);
    void (*release)(void *context);
    void *context;
} Lock;

static inline void lock_take(const Lock *lock)
{
    if (lock->context)
        lock->take(lock->context);
}

static inline void lock_release(const Lock *lock)
{
    if (lock->context)
        lock->release(lock->context);
}

#endif
