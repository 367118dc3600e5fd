//! What is said of a settings file, in both languages.

use crate::sentence::{Sentence, sentence};

// Why the whole file cannot be used.
pub(super) const TOO_LARGE: Sentence =
    sentence("it is larger than {mib} MiB, the limit for a settings file", "文件超过设置文件的大小上限 {mib} MiB");
pub(super) const NOT_UTF8: Sentence =
    sentence("it is not UTF-8 text; save it as UTF-8", "文件不是 UTF-8 文本；请以 UTF-8 编码保存");
pub(super) const LONE_ROW: Sentence = sentence(
    "a patch file is a list, and this row does not start with \"- \"",
    "补丁文件应是列表，而此条目没有以“- ”开头",
);
pub(super) const SHAPE: Sentence =
    sentence("neither a list of patch rows nor a block of settings", "既不是补丁条目的列表，也不是设置块");
pub(super) const TAG: Sentence = sentence(
    "the host refuses the file for the tag {found} on line {line}; remove the tag, or quote the value. An expression is written !!js, before one value",
    "第 {line} 行的标签 {found} 会使宿主拒绝整个文件；请删去标签，或给值加上引号。表达式应写作 !!js，后跟单个值",
);
pub(super) const YAML: Sentence = sentence(
    "not valid YAML at line {line}, column {column}: {cause}",
    "第 {line} 行第 {column} 列不是有效的 YAML：{cause}",
);
pub(super) const SECOND_DOCUMENT: Sentence = sentence(
    "line {line} starts a second YAML document, and the host reads only one; remove the ---",
    "第 {line} 行开始了第二个 YAML 文档，而宿主只读取一个；请删去 ---",
);
pub(super) const STOCK_LIST_KEPT: Sentence = sentence(
    "not valid YAML: the [] on line {line} must go. It is an empty list, and no row can stand beside it; delete the [] and keep the rows",
    "不是有效的 YAML：必须删除第 {line} 行的 []。它表示空列表，不能与其他条目并存；请删去 [] 并保留条目",
);
pub(super) const TAB: Sentence = sentence(
    "not valid YAML: line {line} is indented with a tab; use plain spaces",
    "不是有效的 YAML：第 {line} 行用制表符缩进；请改用普通空格",
);
pub(super) const FENCE: Sentence = sentence(
    "not valid YAML: line {line} is a Markdown fence; delete the lines of backticks",
    "不是有效的 YAML：第 {line} 行是 Markdown 代码围栏；请删去只有反引号的行",
);
pub(super) const NO_BREAK_SPACE: Sentence =
    sentence("line {line} has a no-break space; use plain spaces", "第 {line} 行含有不换行空格；请改用普通空格");
pub(super) const FULL_WIDTH: Sentence = sentence(
    "line {line} has a full-width space or colon; use plain ones",
    "第 {line} 行含有全角空格或全角冒号；请改用半角字符",
);
pub(super) const TOO_DEEP: Sentence = sentence(
    "line {line} is nested deeper than {depth} levels, the limit for a settings file",
    "第 {line} 行的嵌套超过设置文件的上限 {depth} 层",
);
pub(super) const UNKNOWN_ALIAS: Sentence = sentence(
    "not valid YAML: line {line} has an alias of no finished anchor; quote a name that starts with *",
    "不是有效的 YAML：第 {line} 行有一个别名，但没有对应的完整锚点；以 * 开头的名称需加引号",
);
pub(super) const DUPLICATE_KEY: Sentence = sentence(
    "not valid YAML: line {line} has a duplicate of the key \"{found}\"; keep one of them",
    "不是有效的 YAML：第 {line} 行的键“{found}”重复；请只保留一个",
);
pub(super) const TOO_MANY_ALIASES: Sentence = sentence(
    "by line {line} its values and aliases stand for more than a settings file may hold",
    "到第 {line} 行，各个值连同别名展开后已超过设置文件的大小上限",
);

// Why a setting does not have the effect that its author meant.
pub(super) const MERGE_KEY_IN_CONFIG: Sentence = sentence(
    "the host does not merge \"<<\" keys, so the one in config has no effect; write the keys out",
    "宿主不合并“<<”键，config 中的这一项不起作用；请逐项写出",
);
pub(super) const NOT_A_ROW: Sentence =
    sentence("entry {entry} is not a row, so the host refuses the file", "第 {entry} 项不是条目，宿主会拒绝此文件");
pub(super) const WRONG_NAME: Sentence = sentence(
    "the host ignores entry {entry}: its name is not that of the row, {name}",
    "宿主会忽略第 {entry} 项：其 name 应为 {name}",
);
pub(super) const WRONG_ID: Sentence = sentence(
    "the host ignores entry {entry}: a row is patched by its id, which is {id}",
    "宿主会忽略第 {entry} 项：条目按 id 匹配，id 应为 {id}",
);
pub(super) const DROPPED: Sentence = sentence(
    "{key} is set in one wait-guard row and dropped by a later one, whose config replaces it whole; put all the settings in one row",
    "{key} 写在一个 wait-guard 条目中，却被后面的条目丢弃了：后者的 config 会整体替换前者；请把所有设置写在同一个条目中",
);
pub(super) const MISPLACED: Sentence = sentence(
    "{key} is set beside config, where it has no effect; indent it under config",
    "{key} 与 config 并列，不起作用；请缩进到 config 之下",
);
pub(super) const MERGE_KEY_IN_ROW: Sentence = sentence(
    "the host does not merge \"<<\" keys, so the one in the row has no effect; write the keys out",
    "宿主不合并“<<”键，条目中的这一项不起作用；请逐项写出",
);

// What else is worth knowing.
pub(super) const EXPRESSION: Sentence = sentence(
    "{key} is a !!js expression, which only the host can evaluate; its default is used here",
    "{key} 是 !!js 表达式，只有宿主能求值；此处使用默认值",
);
pub(crate) const DISABLED: Sentence =
    sentence("the row is disabled, so the host does not load the plugin", "该条目已禁用，宿主不会加载插件");
pub(crate) const NO_CONFIG: Sentence =
    sentence("no row sets a config for {id}, so the defaults apply", "没有条目为 {id} 设置 config，因此使用默认设置");
