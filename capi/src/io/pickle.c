/* The stack machine that a pickle programs. It never recurses, and each step is linear in the bytes
 * that it reads or in the memory that it is charged for. */
#include "io/pickle.h"

#define PICKLE_LINE_BYTES 1024

typedef struct pickle_machine {
    rush_stream *stream;
    rush_reader *reader;
    /* Two lists. NULL is a mark in the stack, and an unused number in the memo. */
    rush_pickled stack, memo;
    rush_pickled *persistent;
} pickle_machine;

static rush_status bad_pickle(const pickle_machine *machine) {
    return rush_bad_file(machine->reader, "its pickle is damaged before byte %lld",
                         (long long)machine->stream->at);
}

/* New items are NULL. */
static rush_status lengthen_pickled(rush_reader *reader, rush_pickled *list, int64_t count) {
    if (count > list->capacity) {
        const int64_t capacity = rush_max64(count, 2 * list->capacity);
        rush_pickled **items;
        RUSH_TRY(rush_reader_allocate(reader, capacity, sizeof(void *), &items));
        for (int64_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
        list->capacity = capacity;
    }
    list->count = rush_max64(count, list->count);
    return RUSH_OK;
}

static rush_status append_pickled(rush_reader *reader, rush_pickled *list, rush_pickled *item) {
    RUSH_TRY(lengthen_pickled(reader, list, list->count + 1));
    list->items[list->count - 1] = item;
    return RUSH_OK;
}

static rush_status push_pickled(pickle_machine *machine, const rush_pickled *model) {
    rush_pickled *value;
    RUSH_TRY(rush_reader_allocate(machine->reader, 1, sizeof *value, &value));
    *value = *model;
    return append_pickled(machine->reader, &machine->stack, value);
}

/* The value `depth` below the top of the stack; NULL at a mark and below the bottom. */
static rush_pickled *peek_pickled(const pickle_machine *machine, int64_t depth) {
    const rush_pickled *stack = &machine->stack;
    return depth < stack->count ? stack->items[stack->count - 1 - depth] : NULL;
}

/* The number of values above the latest mark, but at most `most`. */
static int64_t pickled_above_mark(const pickle_machine *machine, int64_t most) {
    int64_t count = 0;
    while (count < most && peek_pickled(machine, count))
        count++;
    return count;
}

/* As a count of items: all that are above the latest mark, which goes with them. */
#define PICKLE_TO_MARK INT64_MAX

/* Moves items from the stack into `*into`, or if that is NULL into the value below them. */
static rush_status collect_pickled(pickle_machine *machine, int64_t wanted, bool keyed,
                                   rush_pickled *into) {
    const int64_t count = pickled_above_mark(machine, wanted);
    const int64_t popped = count + (wanted == PICKLE_TO_MARK);
    rush_pickled *stack = &machine->stack;
    into = into ? into : peek_pickled(machine, popped);
    if ((wanted != PICKLE_TO_MARK && count < wanted) || popped > stack->count || !into ||
        (keyed && count % 2 != 0))
        return bad_pickle(machine);
    if (into->kind == RUSH_PICKLED_OBJECT && into->count == 0)
        into->keyed = keyed;
    if (into->kind < RUSH_PICKLED_LIST || into->kind > RUSH_PICKLED_OBJECT || into->keyed != keyed)
        return bad_pickle(machine);
    RUSH_TRY(lengthen_pickled(machine->reader, into, into->count + count));
    for (int64_t i = 1; i <= count; i++)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the list was just lengthened */
        into->items[into->count - i] = stack->items[stack->count - i];
    stack->count -= popped;
    return RUSH_OK;
}

static rush_status push_pickled_tuple(pickle_machine *machine, int64_t count) {
    rush_pickled tuple = {.kind = RUSH_PICKLED_LIST};
    RUSH_TRY(collect_pickled(machine, count, false, &tuple));
    return push_pickled(machine, &tuple);
}

/* The stack has the maker, its arguments, and `ignored` more values. */
static rush_status push_pickled_object(pickle_machine *machine, int64_t ignored) {
    rush_pickled *maker = peek_pickled(machine, ignored + 1);
    rush_pickled *arguments = peek_pickled(machine, ignored);
    if (!peek_pickled(machine, 0) || !maker || !arguments || arguments->kind != RUSH_PICKLED_LIST)
        return bad_pickle(machine);
    machine->stack.count -= ignored + 2;
    return push_pickled(
        machine, &(rush_pickled){RUSH_PICKLED_OBJECT, .maker = maker, .arguments = arguments});
}

/* An instance of a classic class of Python 2: a mark, the class, and its arguments. */
static rush_status push_pickled_instance(pickle_machine *machine) {
    const int64_t count = pickled_above_mark(machine, PICKLE_TO_MARK);
    if (count == 0 || count == machine->stack.count)
        return bad_pickle(machine);
    RUSH_TRY(push_pickled_tuple(machine, count - 1));
    RUSH_TRY(push_pickled_object(machine, 0));
    rush_pickled *object = peek_pickled(machine, 0);
    machine->stack.count -= 2;
    return append_pickled(machine->reader, &machine->stack, object);
}

static rush_status push_pickled_text(pickle_machine *machine, rush_pickled_kind kind,
                                     uint64_t bytes) {
    char *text;
    RUSH_TRY(rush_stream_text(machine->stream, bytes, &text));
    return push_pickled(machine, &(rush_pickled){kind, .count = (int64_t)bytes, .text = text});
}

static rush_status push_pickled_integer(pickle_machine *machine, int64_t value) {
    return push_pickled(machine, &(rush_pickled){RUSH_PICKLED_INTEGER, .integer = value});
}

/* Little-endian, in two's complement. */
static rush_status push_pickled_long(pickle_machine *machine, int64_t bytes) {
    char *digits, *text;
    RUSH_TRY(rush_stream_text(machine->stream, (uint64_t)bytes, &digits));
    const bool negative = bytes > 0 && digits[bytes - 1] & 0x80;
    if (bytes <= 8) {
        const uint64_t sign = negative && bytes < 8 ? UINT64_MAX << 8 * bytes : 0;
        return push_pickled_integer(machine, (int64_t)(rush_get_number(digits, (int)bytes) | sign));
    }
    for (int64_t i = 0, carry = 1; negative && i < bytes; i++, carry >>= 8) {
        carry += (uint8_t)~digits[i];
        digits[i] = (char)carry;
    }
    RUSH_TRY(rush_reader_allocate(machine->reader, bytes + 2, 2, &text));
    rush_text hex = rush_text_over(text, (size_t)(2 * bytes + 4));
    while (bytes > 1 && digits[bytes - 1] == 0)
        bytes--;
    rush_text_add(&hex, "%s0x%x", negative ? "-" : "", (uint8_t)digits[--bytes]);
    while (bytes > 0)
        rush_text_add(&hex, "%02x", (uint8_t)digits[--bytes]);
    return push_pickled(
        machine, &(rush_pickled){RUSH_PICKLED_TEXT, .count = (int64_t)hex.length, .text = text});
}

static rush_status read_pickle_line(pickle_machine *machine, char line[PICKLE_LINE_BYTES]) {
    for (int length = 0; length < PICKLE_LINE_BYTES; length++) {
        RUSH_TRY(rush_stream_read(machine->stream, line + length, 1));
        if (line[length] == '\n') {
            line[length] = '\0';
            return RUSH_OK;
        }
    }
    return bad_pickle(machine);
}

/* As Python 2 wrote an int past 32 bits. */
static rush_status push_pickled_decimal(pickle_machine *machine) {
    char line[PICKLE_LINE_BYTES], *at = line;
    int64_t value;
    RUSH_TRY(read_pickle_line(machine, line));
    const bool negative = rush_scan_word(&at, "-");
    if (!rush_scan_size(&at, &value) || *at)
        return bad_pickle(machine);
    return push_pickled_integer(machine, negative ? -value : value);
}

static rush_status push_pickled_global(pickle_machine *machine, bool from_stack) {
    char lines[2][PICKLE_LINE_BYTES], *text;
    const char *parts[2] = {lines[0], lines[1]};
    for (int i = 0; i < 2; i++) {
        const rush_pickled *part = peek_pickled(machine, 1 - i);
        if (!from_stack)
            RUSH_TRY(read_pickle_line(machine, lines[i]));
        else if (part && part->kind == RUSH_PICKLED_TEXT && part->count < PICKLE_LINE_BYTES)
            parts[i] = part->text;
        else
            return bad_pickle(machine);
    }
    machine->stack.count -= from_stack ? 2 : 0;
    const size_t length = strlen(parts[0]) + 1 + strlen(parts[1]);
    RUSH_TRY(rush_reader_allocate(machine->reader, (int64_t)length + 1, 1, &text));
    rush_text name = rush_text_over(text, length + 1);
    rush_text_add(&name, "%s.%s", parts[0], parts[1]);
    return push_pickled(
        machine, &(rush_pickled){RUSH_PICKLED_GLOBAL, .count = (int64_t)length, .text = text});
}

/* The instructions that need a value on top of the stack. */
static rush_status use_top_pickled(pickle_machine *machine, int instruction, int64_t number) {
    rush_pickled *top = peek_pickled(machine, 0), *below = peek_pickled(machine, 1);
    if (!top)
        return bad_pickle(machine);
    switch (instruction) {
    case PICKLE_DUP:
        return append_pickled(machine->reader, &machine->stack, top);
    case PICKLE_BUILD:
        if (!below || below->kind != RUSH_PICKLED_OBJECT)
            return bad_pickle(machine);
        below->state = top;
        machine->stack.count--;
        return RUSH_OK;
    case PICKLE_BINPERSID:
        if (!machine->persistent)
            return rush_bad_file(machine->reader, "its pickle refers to data that is elsewhere");
        machine->stack.count--;
        RUSH_TRY(push_pickled(machine, &(rush_pickled){RUSH_PICKLED_PERSISTENT, .arguments = top}));
        return append_pickled(machine->reader, machine->persistent, peek_pickled(machine, 0));
    default:
        /* Python numbers the memo in order. */
        if (number > machine->stream->at)
            return bad_pickle(machine);
        RUSH_TRY(lengthen_pickled(machine->reader, &machine->memo, number + 1));
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the memo was just lengthened */
        machine->memo.items[number] = top;
        return RUSH_OK;
    }
}

/* The bytes of the number that follows each instruction. */
static const uint8_t pickle_number_bytes[256] = {[PICKLE_PROTO] = 1,
                                                 [PICKLE_FRAME] = 8,
                                                 [PICKLE_BININT1] = 1,
                                                 [PICKLE_BININT2] = 2,
                                                 [PICKLE_BININT] = 4,
                                                 [PICKLE_LONG1] = 1,
                                                 [PICKLE_LONG4] = 4,
                                                 [PICKLE_BINFLOAT] = 8,
                                                 [PICKLE_SHORT_BINSTRING] = 1,
                                                 [PICKLE_BINSTRING] = 4,
                                                 [PICKLE_SHORT_BINUNICODE] = 1,
                                                 [PICKLE_BINUNICODE] = 4,
                                                 [PICKLE_BINUNICODE8] = 8,
                                                 [PICKLE_SHORT_BINBYTES] = 1,
                                                 [PICKLE_BINBYTES] = 4,
                                                 [PICKLE_BINBYTES8] = 8,
                                                 [PICKLE_BYTEARRAY8] = 8,
                                                 [PICKLE_BINGET] = 1,
                                                 [PICKLE_LONG_BINGET] = 4,
                                                 [PICKLE_BINPUT] = 1,
                                                 [PICKLE_LONG_BINPUT] = 4};

static rush_status step_pickle(pickle_machine *machine, int instruction, uint64_t number) {
    rush_pickled value = {0};
    switch (instruction) {
    case PICKLE_PROTO:
    case PICKLE_FRAME:
    case PICKLE_READONLY_BUFFER:
        return RUSH_OK;
    case PICKLE_MARK:
        return append_pickled(machine->reader, &machine->stack, NULL);
    case PICKLE_POP:
        return machine->stack.count-- > 0 ? RUSH_OK : bad_pickle(machine);
    case PICKLE_POP_MARK:
        value.kind = RUSH_PICKLED_LIST;
        return collect_pickled(machine, PICKLE_TO_MARK, false, &value);
    case PICKLE_MEMOIZE:
        return use_top_pickled(machine, instruction, machine->memo.count);
    case PICKLE_BINPUT:
    case PICKLE_LONG_BINPUT:
    case PICKLE_DUP:
    case PICKLE_BUILD:
    case PICKLE_BINPERSID:
        return use_top_pickled(machine, instruction, (int64_t)number);
    case PICKLE_BINGET:
    case PICKLE_LONG_BINGET:
        if (number >= (uint64_t)machine->memo.count || !machine->memo.items[number])
            return bad_pickle(machine);
        return append_pickled(machine->reader, &machine->stack, machine->memo.items[number]);

    case PICKLE_NONE:
        return push_pickled(machine, &value);
    case PICKLE_NEWTRUE:
    case PICKLE_NEWFALSE:
        value = (rush_pickled){RUSH_PICKLED_BOOL, .integer = instruction == PICKLE_NEWTRUE};
        return push_pickled(machine, &value);
    case PICKLE_BININT1:
    case PICKLE_BININT2:
    case PICKLE_BININT:
        return push_pickled_integer(machine, (int32_t)number);
    case PICKLE_LONG1:
    case PICKLE_LONG4:
        return push_pickled_long(machine, (int64_t)number);
    case PICKLE_INT:
        return push_pickled_decimal(machine);
    case PICKLE_BINFLOAT:
        value = (rush_pickled){RUSH_PICKLED_REAL, .integer = (int64_t)__builtin_bswap64(number)};
        return push_pickled(machine, &value);
    case PICKLE_SHORT_BINSTRING:
    case PICKLE_BINSTRING:
    case PICKLE_SHORT_BINUNICODE:
    case PICKLE_BINUNICODE:
    case PICKLE_BINUNICODE8:
        return push_pickled_text(machine, RUSH_PICKLED_TEXT, number);
    case PICKLE_SHORT_BINBYTES:
    case PICKLE_BINBYTES:
    case PICKLE_BINBYTES8:
    case PICKLE_BYTEARRAY8:
        return push_pickled_text(machine, RUSH_PICKLED_BYTES, number);

    case PICKLE_EMPTY_TUPLE:
    case PICKLE_EMPTY_LIST:
    case PICKLE_EMPTY_SET:
        return push_pickled_tuple(machine, 0);
    case PICKLE_TUPLE1:
    case PICKLE_TUPLE2:
    case PICKLE_TUPLE3:
        return push_pickled_tuple(machine, instruction - PICKLE_TUPLE1 + 1);
    case PICKLE_TUPLE:
    case PICKLE_FROZENSET:
        return push_pickled_tuple(machine, PICKLE_TO_MARK);
    case PICKLE_EMPTY_DICT:
        return push_pickled(machine, &(rush_pickled){RUSH_PICKLED_DICT, .keyed = true});
    case PICKLE_APPEND:
        return collect_pickled(machine, 1, false, NULL);
    case PICKLE_APPENDS:
    case PICKLE_ADDITEMS:
        return collect_pickled(machine, PICKLE_TO_MARK, false, NULL);
    case PICKLE_SETITEM:
        return collect_pickled(machine, 2, true, NULL);
    case PICKLE_SETITEMS:
        return collect_pickled(machine, PICKLE_TO_MARK, true, NULL);

    case PICKLE_GLOBAL:
    case PICKLE_STACK_GLOBAL:
        return push_pickled_global(machine, instruction == PICKLE_STACK_GLOBAL);
    case PICKLE_REDUCE:
    case PICKLE_NEWOBJ:
    case PICKLE_NEWOBJ_EX:
        return push_pickled_object(machine, instruction == PICKLE_NEWOBJ_EX);
    case PICKLE_OBJ:
        return push_pickled_instance(machine);
    default:
        return rush_bad_file(machine->reader,
                             "its pickle is damaged, or of a protocol below 2: byte %lld is 0x%02x",
                             (long long)machine->stream->at - 1, (unsigned)instruction);
    }
}

rush_status rush_unpickle(rush_stream *stream, rush_pickled *persistent, rush_pickled **out) {
    pickle_machine machine = {.stream = stream, .reader = stream->reader, .persistent = persistent};
    for (;;) {
        uint64_t instruction, number;
        RUSH_TRY(rush_stream_number(stream, 1, &instruction));
        if (instruction == PICKLE_STOP)
            break;
        RUSH_TRY(rush_stream_number(stream, pickle_number_bytes[instruction], &number));
        RUSH_TRY(step_pickle(&machine, (int)instruction, number));
    }
    *out = peek_pickled(&machine, 0);
    return *out ? RUSH_OK : bad_pickle(&machine);
}

rush_pickled *rush_pickled_item(const rush_pickled *list, int64_t index, rush_pickled_kind kind) {
    const bool exists = list && list->kind == RUSH_PICKLED_LIST && index < list->count;
    return exists && list->items[index]->kind == kind ? list->items[index] : NULL;
}

rush_pickled *rush_pickled_member(const rush_pickled *dict, const char *key) {
    for (int64_t i = 0; dict && dict->keyed && i < dict->count; i += 2)
        if (dict->items[i]->kind == RUSH_PICKLED_TEXT && strcmp(dict->items[i]->text, key) == 0)
            return dict->items[i + 1];
    return NULL;
}

bool rush_pickled_sizes(const rush_pickled *list, rush_shape *sizes) {
    if (!list || list->kind != RUSH_PICKLED_LIST)
        return false;
    for (sizes->rank = 0; sizes->rank < list->count && sizes->rank <= RUSH_MAX_RANK;) {
        const rush_pickled *size = rush_pickled_item(list, sizes->rank, RUSH_PICKLED_INTEGER);
        if (!size)
            return false;
        rush_shape_append(sizes, size->integer);
    }
    return true;
}
