//! The cmdlets whose effects are known, with their aliases and parameters.
//!
//! A cmdlet that has no row here is only seen to run, together with the script blocks that it gets.

use super::parameters::Signature;
use crate::shell::files::WriteMode;

/// What a cmdlet does.
#[derive(Clone, Copy)]
pub(super) enum CmdletRole {
    /// Outputs nothing, and changes nothing that is followed.
    Silent,
    /// Outputs its arguments and its input.
    Echoes,
    /// Outputs its input as one string.
    JoinsLines,
    /// Outputs some of its input.
    Filters,
    ForEach,
    /// Outputs the content of files.
    Prints,
    /// Outputs something that it makes from files.
    Reads,
    Searches,
    Writes(WriteMode),
    /// Writes its input to a file in another form.
    Exports,
    Tee,
    Clears,
    Touches,
    Creates,
    MakesFolders,
    Removes,
    Copies,
    Moves,
    Renames,
    Archives,
    Downloads,
    Lists,
    GetsItems,
    JoinsPaths,
    SplitsPaths,
    GetsLocation,
    /// Does what this builtin of bash does.
    ChangesLocation(&'static str),
    RunsText,
    RunsBlock,
    StartsProcess,
    ImportsModule,
    CreatesObject,
    /// Sets a name on the drive with this prefix.
    Defines(&'static str),
}

pub(super) struct Cmdlet {
    pub name: &'static str,
    aliases: Names,
    pub role: CmdletRole,
    positional: Names,
    named: Names,
    switches: Names,
}

type Names = &'static [&'static str];

/// The parameters of every cmdlet whose first is `-Path` or `-FilePath`.
const PATH_PARAMETERS: Names = &["LiteralPath", "Filter", "Include", "Exclude", "Credential"];

impl Cmdlet {
    pub fn signature(&self) -> Signature<'static> {
        let mut named = self.named.to_vec();
        if matches!(self.positional, ["Path" | "FilePath", ..]) {
            let others = PATH_PARAMETERS.iter();
            named.extend(others.filter(|name| !self.positional.contains(name)));
        }
        Signature {
            positional: self.positional.to_vec(),
            named,
            switches: self.switches.to_vec(),
        }
    }
}

/// The cmdlet with this name or alias, in any case.
pub(super) fn lookup(name: &str) -> Option<&'static Cmdlet> {
    CMDLETS.iter().find(|cmdlet| {
        let mut names = cmdlet.aliases.iter().chain([&cmdlet.name]);
        names.any(|known| known.eq_ignore_ascii_case(name))
    })
}

const fn cmdlet(
    name: &'static str,
    aliases: Names,
    role: CmdletRole,
    [positional, named, switches]: [Names; 3],
) -> Cmdlet {
    Cmdlet {
        name,
        aliases,
        role,
        positional,
        named,
        switches,
    }
}

// Each of these holds the positional parameters, the other ones with a value, and the switches.
const NO_PARAMETERS: [Names; 3] = [&[], &[], &[]];
const PATH_ONLY: [Names; 3] = [&["Path"], &[], &["Force", "PassThru", "Relative"]];
const SET_CONTENT: [Names; 3] = [
    &["Path", "Value"],
    &["Encoding", "Stream"],
    &["Force", "NoNewline", "PassThru", "AsByteStream"],
];
const EXPORT: [Names; 3] = [
    &["Path"],
    &["InputObject", "Encoding", "Delimiter", "Depth", "UseQuotes"],
    &["Append", "Force", "NoClobber", "NoTypeInformation"],
];
const IMPORT: [Names; 3] = [
    &["Path"],
    &["Algorithm", "Delimiter", "Encoding", "Header", "Count"],
    &[],
];
const TRANSFER: [Names; 3] = [
    &["Path", "Destination"],
    &[],
    &["Force", "Recurse", "PassThru", "Container"],
];
const ARCHIVE: [Names; 3] = [
    &["Path", "DestinationPath"],
    &["CompressionLevel"],
    &["Force", "Update", "PassThru"],
];
const NEW_ITEM: [Names; 3] = [&["Path"], &["Name", "ItemType", "Value"], &["Force"]];
const WEB_REQUEST: [Names; 3] = [&["Uri"], &["OutFile", "InFile"], &[]];
const LOCATION: [Names; 3] = [&["Path"], &["StackName"], &["PassThru"]];
const RUN_BLOCK: [Names; 3] = [
    &["ScriptBlock"],
    &[
        "ArgumentList",
        "FilePath",
        "Name",
        "InputObject",
        "ComputerName",
        "Session",
    ],
    &["NoNewScope"],
];
const DEFINITION: [Names; 3] = [
    &["Name", "Value"],
    &["Scope", "Option", "Description"],
    &["Force", "PassThru"],
];

#[rustfmt::skip]
const CMDLETS: &[Cmdlet] = {
    use CmdletRole as Role;
    &[
        cmdlet("Write-Output", &["echo", "write"], Role::Echoes, [&[], &["InputObject"], &["NoEnumerate"]]),
        cmdlet("Get-Command", &["gcm"], Role::Echoes, [&[], &["CommandType"], &["All"]]),
        cmdlet("Write-Host", &[], Role::Silent, NO_PARAMETERS),
        cmdlet("Out-Null", &[], Role::Silent, NO_PARAMETERS),
        cmdlet("Out-String", &[], Role::JoinsLines, NO_PARAMETERS),
        cmdlet("Where-Object", &["where", "?"], Role::Filters, NO_PARAMETERS),
        cmdlet("Select-Object", &["select"], Role::Filters, NO_PARAMETERS),
        cmdlet("Sort-Object", &["sort"], Role::Filters, NO_PARAMETERS),
        cmdlet("Get-Unique", &["gu"], Role::Filters, NO_PARAMETERS),
        cmdlet("ForEach-Object", &["foreach", "%"], Role::ForEach,
            [&[], &["InputObject", "ThrottleLimit", "TimeoutSeconds"], &["Process", "Begin", "End", "Parallel", "MemberName", "AsJob"]]),

        cmdlet("Get-Content", &["gc", "cat", "type"], Role::Prints,
            [&["Path"], &["TotalCount", "Tail", "ReadCount", "Encoding", "Delimiter", "Stream"], &["Raw", "Force", "Wait", "AsByteStream"]]),
        cmdlet("Import-Csv", &["ipcsv"], Role::Reads, IMPORT),
        cmdlet("Import-Clixml", &[], Role::Reads, IMPORT),
        cmdlet("Import-PowerShellDataFile", &[], Role::Reads, IMPORT),
        cmdlet("Get-FileHash", &[], Role::Reads, IMPORT),
        cmdlet("Format-Hex", &["fhx"], Role::Reads, IMPORT),
        cmdlet("Select-Xml", &[], Role::Searches, [&["XPath", "Path"], &["LiteralPath", "Content", "Xml", "Namespace"], &[]]),
        cmdlet("Select-String", &["sls"], Role::Searches,
            [&["Pattern", "Path"], &["LiteralPath", "Include", "Exclude", "Context", "Encoding", "InputObject", "Culture"],
             &["SimpleMatch", "CaseSensitive", "Quiet", "List", "NotMatch", "AllMatches", "Raw", "NoEmphasis"]]),

        cmdlet("Set-Content", &["sc"], Role::Writes(WriteMode::Overwrite), SET_CONTENT),
        cmdlet("Set-Item", &["si"], Role::Writes(WriteMode::Overwrite), SET_CONTENT),
        cmdlet("Add-Content", &["ac"], Role::Writes(WriteMode::Append), SET_CONTENT),
        cmdlet("Out-File", &[], Role::Writes(WriteMode::Overwrite),
            [&["FilePath", "Encoding"], &["InputObject", "Width"], &["Append", "Force", "NoClobber", "NoNewline"]]),
        cmdlet("Tee-Object", &["tee"], Role::Tee, [&["FilePath"], &["InputObject", "Variable", "Encoding"], &["Append"]]),
        cmdlet("Export-Csv", &["epcsv"], Role::Exports, EXPORT),
        cmdlet("Export-Clixml", &[], Role::Exports, EXPORT),
        cmdlet("Start-Transcript", &[], Role::Exports, EXPORT),
        cmdlet("Clear-Content", &["clc"], Role::Clears, PATH_ONLY),
        cmdlet("Clear-Item", &["cli"], Role::Clears, PATH_ONLY),
        cmdlet("Set-ItemProperty", &["sp"], Role::Touches, [&["Path", "Name", "Value"], &[], &["Force"]]),
        cmdlet("Set-Acl", &[], Role::Touches, [&["Path", "AclObject"], &[], &[]]),
        cmdlet("New-Item", &["ni"], Role::Creates, NEW_ITEM),
        cmdlet("mkdir", &["md"], Role::MakesFolders, NEW_ITEM),
        cmdlet("Remove-Item", &["ri", "rm", "rmdir", "del", "erase", "rd"], Role::Removes, [&["Path"], &["Stream"], &["Recurse", "Force"]]),
        cmdlet("Copy-Item", &["cpi", "cp", "copy"], Role::Copies, TRANSFER),
        cmdlet("Move-Item", &["mi", "mv", "move"], Role::Moves, TRANSFER),
        cmdlet("Rename-Item", &["rni", "ren"], Role::Renames, [&["Path", "NewName"], &[], &["Force", "PassThru"]]),
        cmdlet("Compress-Archive", &[], Role::Archives, ARCHIVE),
        cmdlet("Expand-Archive", &[], Role::Archives, ARCHIVE),
        cmdlet("Invoke-WebRequest", &["iwr"], Role::Downloads, WEB_REQUEST),
        cmdlet("Invoke-RestMethod", &["irm"], Role::Downloads, WEB_REQUEST),

        cmdlet("Get-ChildItem", &["gci", "ls", "dir"], Role::Lists,
            [&["Path", "Filter"], &["Depth", "Attributes"], &["Recurse", "Force", "Name", "File", "Directory", "Hidden"]]),
        cmdlet("Get-Item", &["gi"], Role::GetsItems, PATH_ONLY),
        cmdlet("Resolve-Path", &["rvpa"], Role::GetsItems, PATH_ONLY),
        cmdlet("Convert-Path", &["cvpa"], Role::GetsItems, PATH_ONLY),
        cmdlet("Join-Path", &[], Role::JoinsPaths, [&["Path", "ChildPath", "AdditionalChildPath"], &[], &["Resolve"]]),
        cmdlet("Split-Path", &[], Role::SplitsPaths, [&["Path"], &[], &["Parent", "Leaf", "Resolve"]]),
        cmdlet("Get-Location", &["gl", "pwd"], Role::GetsLocation, NO_PARAMETERS),
        cmdlet("Set-Location", &["sl", "cd", "chdir"], Role::ChangesLocation("cd"), LOCATION),
        cmdlet("Push-Location", &["pushd"], Role::ChangesLocation("pushd"), LOCATION),
        cmdlet("Pop-Location", &["popd"], Role::ChangesLocation("popd"), LOCATION),

        cmdlet("Invoke-Expression", &["iex"], Role::RunsText, [&["Command"], &[], &[]]),
        cmdlet("Invoke-Command", &["icm"], Role::RunsBlock, RUN_BLOCK),
        cmdlet("Start-Job", &["sajb"], Role::RunsBlock, RUN_BLOCK),
        cmdlet("Start-ThreadJob", &[], Role::RunsBlock, RUN_BLOCK),
        cmdlet("Start-Process", &["saps", "start"], Role::StartsProcess,
            [&["FilePath", "ArgumentList"],
             &["WorkingDirectory", "RedirectStandardInput", "RedirectStandardOutput", "RedirectStandardError", "Verb", "WindowStyle", "Environment"],
             &["Wait", "NoNewWindow", "PassThru", "UseNewEnvironment"]]),
        cmdlet("Invoke-Item", &["ii"], Role::StartsProcess, [&["FilePath"], &[], &[]]),
        cmdlet("Import-Module", &["ipmo"], Role::ImportsModule, [&["Name"], &[], &["Force"]]),
        cmdlet("New-Object", &[], Role::CreatesObject, [&["TypeName", "ArgumentList"], &["ComObject", "Property"], &[]]),
        cmdlet("Set-Alias", &["sal"], Role::Defines("alias:"), DEFINITION),
        cmdlet("New-Alias", &["nal"], Role::Defines("alias:"), DEFINITION),
        cmdlet("Remove-Alias", &[], Role::Defines("alias:"), DEFINITION),
        cmdlet("Set-Variable", &["sv", "set"], Role::Defines(""), DEFINITION),
        cmdlet("New-Variable", &["nv"], Role::Defines(""), DEFINITION),
        cmdlet("Clear-Variable", &["clv"], Role::Defines(""), DEFINITION),
        cmdlet("Remove-Variable", &["rv"], Role::Defines(""), DEFINITION),
    ]
};
